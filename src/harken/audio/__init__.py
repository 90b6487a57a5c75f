"""Files, arrays and microphones as mono float samples."""
