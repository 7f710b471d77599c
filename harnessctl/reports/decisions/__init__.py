"""Decision records as people read them."""
