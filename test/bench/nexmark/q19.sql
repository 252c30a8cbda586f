-- Top ten bids of each auction.
-- updating
-- all
SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, ts, bidder) AS place FROM bid) ranked
WHERE place <= 10
