"""What is known of particular environment libraries, one module each."""
