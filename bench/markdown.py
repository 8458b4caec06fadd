"""Markdown tables, printed a row at a time as the figures arrive."""


def heading(title: str, text: str) -> None:
    print(f"\n## {title}\n\n{text}", flush=True)


def table(*columns: str) -> None:
    print()
    row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1), flush=True)


def row(*cells: str | float) -> None:
    print("| " + " | ".join(cell if isinstance(cell, str) else number(cell) for cell in cells) + " |", flush=True)


def number(value: float) -> str:
    decimals = sum(value < limit for limit in (100, 10, 0.1))
    return f"{value:,.{decimals}f}"
