"""The gettext catalogues, and numbers, money and dates by locale."""
