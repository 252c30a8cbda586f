-- Auction statistics: each auction's bids and prices, by day.
-- updating
-- all
SELECT auction, CAST(ts AS DATE) AS dt,
  COUNT(*) AS bids,
  COUNT(*) FILTER (WHERE price < 10000) AS low_bids,
  COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
  COUNT(*) FILTER (WHERE price >= 1000000) AS high_bids,
  MIN(price) AS least_price, MAX(price) AS top_price, AVG(CAST(price AS DOUBLE)) AS mean_price, SUM(price) AS total
FROM bid GROUP BY auction, CAST(ts AS DATE)
