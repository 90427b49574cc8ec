"""From the proposals to fixes, their odds, and the questions about them."""
