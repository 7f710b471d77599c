"""Made-up secrets. They are built at run time, so that no scanner finds one in this repository."""

import random
import string


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


def token(seed):
    return "sk-" + "ant-" + "api03-" + noise(93, seed=seed) + "AA"
