-- Highest bid: those with the top price of every ten seconds.
-- weir
SELECT auction, price, bidder, ts, extra FROM bid
QUALIFY RANK() OVER (PARTITION BY TUMBLE(INTERVAL '10' SECOND) ORDER BY price DESC) = 1
-- flink
SELECT b.auction, b.price, b.bidder, b.ts, b.extra
FROM (SELECT * FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND)) b JOIN (
  SELECT window_start, window_end, MAX(price) AS price
  FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end) top
ON b.window_start = top.window_start AND b.window_end = top.window_end AND b.price = top.price
-- duckdb
SELECT auction, price, bidder, ts, extra FROM bid
QUALIFY price = MAX(price) OVER (PARTITION BY time_bucket(INTERVAL 10 SECOND, ts))
