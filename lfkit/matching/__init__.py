"""Record matching: blocking, pair features, candidate rules, assignment, clustering and fusion."""
