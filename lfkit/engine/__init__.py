"""The stages that every task shares."""
