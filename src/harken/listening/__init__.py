"""The parts of live listening that the command line, the server and the studio share."""
