"""How each SQL engine quotes, names types and spells functions. None needs its driver."""
