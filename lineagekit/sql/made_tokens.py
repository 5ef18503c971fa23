"""The tokens that repairs put into a statement."""

from sqlglot import TokenType

INSERT = (TokenType.INSERT, "INSERT")
INTO = (TokenType.INTO, "INTO")
COPY = (TokenType.COPY, "COPY")
FROM = (TokenType.FROM, "FROM")
OPEN = (TokenType.L_PAREN, "(")
CLOSE = (TokenType.R_PAREN, ")")
COMMA = (TokenType.COMMA, ",")
TO = (TokenType.VAR, "TO")
EVERYTHING_FROM = (TokenType.SELECT, "SELECT"), (TokenType.STAR, "*"), FROM
