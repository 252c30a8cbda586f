-- The opening and closing price of each auction.
-- weir
SELECT TUMBLE(INTERVAL '10' SECOND).start AS window_start, auction, FIRST_VALUE(price) AS opening, LAST_VALUE(price) AS closing FROM bid GROUP BY ALL
-- duckdb
SELECT time_bucket(INTERVAL 10 SECOND, ts) AS window_start, auction, FIRST(price ORDER BY ts, price) AS opening, LAST(price ORDER BY ts, price) AS closing FROM bid GROUP BY ALL
