"""Writes Nexmark's auction events as three CSV files or as one of JSON lines, the same bytes for the same seed.

Of every 50 events one is a person, three are auctions and 46 are bids, at 10,000 events a second.
Half of the bids go to a hot auction; three quarters of bidders and sellers are hot.
"""

from __future__ import annotations

from pathlib import Path

import duckdb

MACROS = """
SET enable_progress_bar = false;
CREATE MACRO draw(i, salt, n) AS (hash(hash(i, salt, {seed}) >> 7) % n)::BIGINT;
CREATE MACRO pick(i, salt, options) AS options[1 + draw(i, salt, len(options))];
CREATE MACRO words(i, salt, n) AS
  substr(repeat(translate(md5(concat(i, salt, {seed})), '0123456789', 'ghilmnorst'), 16), 1, n);
CREATE MACRO price(i, salt) AS round(100 * pow(10, draw(i, salt, 6000000) / 1e6))::BIGINT;
CREATE MACRO stamp(ms) AS strftime(epoch_ms(1735718400000 + ms), '%Y-%m-%d %H:%M:%S.%g');
CREATE MACRO recent(i, salt, newest, span) AS 1000 + greatest(0, newest + 10 - draw(i, salt, span + 10));
CREATE MACRO someone(i, hot) AS
  if(draw(i, 'hot', 4) > 0, 1000 + i // 5000 * 100 + hot, recent(i, 'who', i // 50, 1000));
CREATE VIEW events AS SELECT range AS i, i // 10 AS ms, i // 50 * 3 + 2 AS newest FROM range({events});
"""
TABLES = {
    "person": """
        SELECT i, 1000 + i // 50, words(i, 'first', 5) || ' ' || words(i, 'last', 7),
          words(i, 'mail', 7) || '@example.com', format('{:016d}', draw(i, 'card', 10000000000000000)),
          pick(i, 'city', ['Bend', 'Boise', 'Fresno', 'Kent', 'Laramie', 'Salem', 'Tacoma', 'Tucson']),
          pick(i, 'state', ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY']), stamp(ms),
          words(i, 'extra', 100 + draw(i, 'size', 50))
        FROM events WHERE i % 50 = 0""",
    "auction": """
        SELECT i, 1000 + newest - 3 + i % 50, words(i, 'item', 3 + draw(i, 'a', 17)),
          words(i, 'text', 3 + draw(i, 'b', 97)), price(i, 'start'), price(i, 'start') + price(i, 'more'),
          stamp(ms), stamp(ms + 1 + draw(i, 'open', 333)), someone(i, 0), 10 + draw(i, 'category', 5),
          words(i, 'extra', 310 + draw(i, 'size', 150))
        FROM events WHERE i % 50 BETWEEN 1 AND 3""",
    "bid": """
        SELECT i, if(draw(i, 'busy', 2) = 0, 1000 + newest // 100 * 100, recent(i, 'auction', newest, 100)),
          someone(i, 1), price(i, 'bid'),
          if(big, ['Google', 'Facebook', 'Baidu', 'Apple'][1 + c], 'channel-' || c),
          format('https://www.example.com/{}/{}/{}/item.htm?query=1',
            words(c, 'x', 4), words(c, 'y', 3), words(c, 'z', 5))
            || if(big OR c % 10 = 0, '', '&channel_id=' || draw(c, 'id', 2000000000)),
          stamp(ms), words(i, 'extra', 54 + draw(i, 'size', 28))
        FROM (SELECT *, draw(i, 'big', 2) = 0 AS big, draw(i, 'channel', if(big, 4, 10000)) AS c FROM events)
        WHERE i % 50 > 3""",
}
COLUMNS = {
    "person": "id, name, email, card, city, state, ts, extra",
    "auction": "id, item, description, initial_bid, reserve, ts, expires, seller, category, extra",
    "bid": "auction, bidder, price, channel, url, ts, extra",
}


def generate(folder: Path, events: int, seed: int, as_json: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    db = duckdb.connect()
    db.execute(MACROS.format(seed=seed, events=events))
    for name, query in TABLES.items():
        db.execute(f"CREATE VIEW {name} (i, {COLUMNS[name]}) AS {query}")
        if not as_json:
            db.execute(f"COPY (SELECT {COLUMNS[name]} FROM {name}) TO '{folder / name}.csv' (HEADER false)")
    if as_json:
        kinds = " UNION ALL BY NAME ".join(
            f"SELECT i, {kind} AS kind, struct_pack({COLUMNS[name]}) AS {name} FROM {name}"
            for kind, name in enumerate(TABLES)
        )
        db.execute(f"COPY (SELECT kind, person, auction, bid FROM ({kinds}) ORDER BY i) TO '{folder}/events.json'")
