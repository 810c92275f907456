"""Monthly consumption."""
