select range as weekday from range(7)
