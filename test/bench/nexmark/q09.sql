-- Winning bids: each auction's best so far.
-- updating
-- all
SELECT id, item, description, reserve, ts, expires, seller, category, extra, bidder, price, bid_ts, bid_extra FROM (
  SELECT a.*, b.bidder, b.price, b.ts AS bid_ts, b.extra AS bid_extra,
    ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts, b.bidder) AS place
  FROM auction a JOIN bid b ON a.id = b.auction
  WHERE b.ts BETWEEN a.ts AND a.expires) ranked
WHERE place <= 1
