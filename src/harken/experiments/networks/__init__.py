"""The experiments of McMahan and Rao: network depth, transfer, and less data."""
