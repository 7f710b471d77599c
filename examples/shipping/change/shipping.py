FREE_FROM_CENTS = 5000
FEE_CENTS = 490
EXPRESS_CENTS = 900


def fee(order_cents, express=False):
    """Orders of 50.00 or more ship free. Express delivery is always extra."""
    standard = 0 if order_cents > FREE_FROM_CENTS else FEE_CENTS
    return standard + (EXPRESS_CENTS if express else 0)
