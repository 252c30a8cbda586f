-- Each bidder's three best bids of every ten seconds.
-- weir
SELECT bidder, price, ts FROM bid QUALIFY ROW_NUMBER() OVER (PARTITION BY TUMBLE(INTERVAL '10' SECOND), bidder ORDER BY price DESC, ts) <= 3
-- duckdb
SELECT bidder, price, ts FROM bid QUALIFY ROW_NUMBER() OVER (PARTITION BY time_bucket(INTERVAL 10 SECOND, ts), bidder ORDER BY price DESC, ts) <= 3
