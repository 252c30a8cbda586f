-- Add a channel's id: a known one's, or else the one in the URL.
-- all
SELECT auction, bidder, price, channel,
  CASE WHEN LOWER(channel) = 'web' THEN '0' WHEN LOWER(channel) = 'ios' THEN '1' WHEN LOWER(channel) = 'android' THEN '2'
    ELSE REGEXP_EXTRACT(url, '([?&]|^)id=([^&]*)', 2) END AS channel_id
FROM bid WHERE REGEXP_EXTRACT(url, '([?&]|^)id=([^&]*)', 2) <> '' OR LOWER(channel) IN ('web', 'ios', 'android')
