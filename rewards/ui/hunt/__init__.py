"""The Hunt page, and what other pages say of its hunts."""
