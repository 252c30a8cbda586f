-- Last bid: each bidder's latest for each auction.
-- updating
-- all
SELECT auction, bidder, price, channel, url, ts, extra FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC, price DESC) AS place FROM bid) ranked
WHERE place <= 1
