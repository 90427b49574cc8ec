"""From web tables and a knowledge base to clean records with keys."""
