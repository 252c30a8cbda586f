version: v2
lint:
  use: [STANDARD, COMMENTS]
  # Each of these says no more than its name.
  except: [COMMENT_ONEOF]
