"""The service's pages in a browser's tab, read as a user would read them."""

from urllib.parse import urlencode


class Visitor:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def become(self, token):
        """Sign in without the form."""
        self.page.request.post(f"{self.url}/sign-in", form={"token": token}, max_redirects=0)

    def sign_in(self, token):
        self.page.get_by_label("Token").fill(token)
        self.follow(self.page.get_by_role("button", name="Sign in"))

    def open(self, address):
        """The answer's status."""
        # A change of the fragment alone asks the service nothing.
        return (self.page.goto(self.url + address) or self.page.reload()).status

    def explore(self, **selection):
        """The text of the explorer's panel."""
        self.open(f"/#{urlencode(selection)}")
        return self.text("#panel")

    def follow(self, link):
        if isinstance(link, str):
            link = self.page.get_by_role("link", name=link, exact=True).first
        with self.page.expect_navigation():
            link.click()

    @property
    def address(self):
        return self.page.url.removeprefix(self.url)

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_inner_texts()]

    def text(self, selector):
        (found,) = self.texts(selector)
        return found

    @property
    def verdict(self):
        """The colour and the words of the page's one badge."""
        return self.page.get_attribute(".verdict", "class").split()[-1], self.text(".verdict")

    def standing(self):
        """The badge and the counts of the only project on the page of checks."""
        self.open("/checks")
        return *self.verdict, self.text(".counts")
