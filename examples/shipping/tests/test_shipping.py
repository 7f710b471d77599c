import unittest

from shipping import fee


class FeeTest(unittest.TestCase):
    def test_a_small_order_pays(self):
        self.assertEqual(fee(1000), 490)

    def test_a_large_order_ships_free(self):
        self.assertEqual(fee(8000), 0)
