"""Request bodies.

FastAPI would read and parse one of any size, on the event loop, before it looks at the token. So a route
takes its body as bytes, in a parameter after its `caller`, and parses it in its own thread.
"""

import codecs
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from lineagekit.model.io.files import MEGABYTE

Model = TypeVar("Model", bound=BaseModel)


def up_to(limit: int) -> Any:
    """The dependency that gives the body, and stops reading it at `limit` bytes."""
    size = f"{limit // MEGABYTE} MB" if limit >= MEGABYTE else f"{limit} bytes"

    def check(length: int) -> None:
        if length > limit:
            message = f"The body is over this route's limit of {size}. Split it into smaller ones."
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)

    async def read(request: Request) -> bytes:
        check(int(request.headers.get("Content-Length", 0)))
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                check(len(body))
        except ClientDisconnect:
            raise HTTPException(HTTPStatus.BAD_REQUEST, "The body was cut short. Send it again.") from None
        return bytes(body).removeprefix(codecs.BOM_UTF8)

    return Depends(read)


def parsed(model: type[Model], body: bytes) -> Model:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        found = error.errors(include_url=False, include_input=False)
        raise RequestValidationError([{**each, "loc": ("body", *each["loc"])} for each in found]) from error


def described_as(model: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that parses `model`. The app adds the schema that it refers to."""
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
