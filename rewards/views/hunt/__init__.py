"""What the Hunt page draws."""
