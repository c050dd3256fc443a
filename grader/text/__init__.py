"""What the kit says and shows, in a course's language and notation."""
