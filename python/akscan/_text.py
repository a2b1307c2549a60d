"""Checks of the source text and names that go to the library as C strings."""


def checked(text: object, name: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a string, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{name} holds a null character")
    return text


def optional(text: object, name: str) -> str | None:
    return None if text is None else checked(text, name)
