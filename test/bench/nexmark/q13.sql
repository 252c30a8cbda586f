-- Side input: each bid with a row of a table. Flink's file connector cannot be looked up.
-- stored
side (id BIGINT PRIMARY KEY, label VARCHAR)
SELECT n AS id, 'label ' || n AS label FROM range(10000) r(n)
-- weir, duckdb
SELECT b.auction, b.bidder, b.price, b.ts, s.label FROM bid b JOIN side s ON b.auction % 10000 = s.id
