FREE_FROM_CENTS = 5000
FEE_CENTS = 490


def fee(order_cents):
    """Orders of 50.00 or more ship free."""
    return 0 if order_cents >= FREE_FROM_CENTS else FEE_CENTS
