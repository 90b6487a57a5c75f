"""Wake words and speech to text for Home Assistant, over the Wyoming protocol."""
