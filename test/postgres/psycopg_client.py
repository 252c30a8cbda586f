"""Uses the server at a URL as psycopg does by default, and fails if an answer is wrong."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import psycopg


@contextmanager
def raises(kind: type[psycopg.Error], text: str) -> Iterator[None]:
    try:
        yield
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


with psycopg.connect(sys.argv[1]) as conn:
    conn.execute("""CREATE TABLE py (id BIGINT PRIMARY KEY, name VARCHAR, ok BOOLEAN, score DOUBLE,
        price DECIMAL(30, 15), at TIMESTAMP, day DATE, span INTERVAL)""")
    row = (1, "é", True, 0.1, Decimal("1.000000000000001"), datetime(2026, 3, 1, 10, 0, 0, 5), date(2026, 3, 1), timedelta(days=1, seconds=2))
    conn.execute("INSERT INTO py VALUES (%s, %s, %s, %s, %s, %s, %s, %s)", row)
    conn.execute("INSERT INTO py VALUES (%b, %b, %b, %b, %b, %b, %b, %b)", (2**40, *row[1:]))
    conn.commit()
    for binary in False, True:
        found = conn.execute("SELECT * FROM py WHERE price = %s ORDER BY id", (row[4],), binary=binary).fetchall()
        assert found == [row, (2**40, *row[1:])], found
    noon = datetime(2026, 3, 1, 12, 0, 0, 5, timezone(timedelta(hours=2)))
    assert conn.execute("SELECT COUNT(*) FROM py WHERE at = %s", (noon,)).fetchone() == (2,)

    # After five runs psycopg prepares a statement, and after a rollback it deallocates all.
    for _ in range(8):
        assert conn.execute("SELECT name FROM py WHERE id = %s", (1,)).fetchone() == ("é",)
    conn.rollback()

    cursor = conn.cursor()
    cursor.executemany("INSERT INTO py (id, name) VALUES (%s, %s)", [(i, None if i % 2 else "even") for i in range(10, 20)])
    assert cursor.rowcount == 10
    with cursor.copy("COPY py (id, name) FROM STDIN") as copy:
        copy.write_row((20, "a\tb\\"))
    assert conn.execute("SELECT name FROM py WHERE id = 20").fetchone() == ("a\tb\\",)
    with raises(psycopg.errors.UniqueViolation, "(id)=(1)"):
        conn.execute("INSERT INTO py (id) VALUES (%s)", (1,))
    with raises(psycopg.errors.FeatureNotSupported, "11 rows stay written"):
        conn.rollback()

    with conn.transaction():
        assert conn.execute("UPDATE py SET score = %s WHERE id >= %s AND id < %s", (2, 10, 20)).rowcount == 10
    assert any("py" in table for table in conn.execute("SHOW TABLES"))
