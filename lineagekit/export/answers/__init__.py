"""The reports of `lineagekit report`, in Markdown and CSV. Each module makes the `Report` of one kind."""
