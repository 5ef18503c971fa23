"""The explorer: one offline HTML page for browsing a document."""

from lineagekit.export.explorer.page import explorer_page, explorer_policy, notebook_html

__all__ = ["explorer_page", "explorer_policy", "notebook_html"]
