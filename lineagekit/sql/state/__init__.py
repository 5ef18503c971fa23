"""What a script has set up so far, and the results that its queries give."""
