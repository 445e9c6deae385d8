"""Credentials in the forms that their issuers document. Each is made up from a seed."""
import base64
import json
import random
import string
import uuid

ALNUM = string.ascii_letters + string.digits
CAPITALS = string.ascii_uppercase + "234567"
URL_SAFE = ALNUM + "-_"


def make_up(seed):
    """Returns {form: (value, the part that must not show)}."""
    dice = random.Random(seed)

    def some(count, alphabet=ALNUM):
        return "".join(dice.choices(alphabet, k=count))

    def hexadecimal(count):
        return some(count, "0123456789abcdef")

    def base(count):
        return base64.b64encode(dice.randbytes(count)).decode()

    def groups(count, size, alphabet, joint):
        return joint.join(some(size, alphabet) for _ in range(count))

    def short():
        return some(7, string.ascii_lowercase) + some(2, string.digits)

    def guid():
        return str(uuid.UUID(int=dice.getrandbits(128), version=4))

    head = base64.urlsafe_b64encode(json.dumps({"alg": "HS256"}).encode()).decode().rstrip("=")
    forms = {
        "GitHub token": ("ghp_{}", some(36)),
        "GitHub fine-grained token": ("github_pat_{}", f"{some(22)}_{some(59)}"),
        "GitLab token": ("glpat-{}", some(20, URL_SAFE)),
        "Hugging Face token": ("hf_{}", some(34, string.ascii_letters)),
        "OpenAI key": ("sk-proj-{}", some(100, URL_SAFE)),
        "Google API key": ("AIza{}", some(35, URL_SAFE)),
        "Google app password": ("{}", groups(4, 4, string.ascii_lowercase, " ")),
        "AWS access key id": ("AKIA{}", some(16, CAPITALS)),
        "AWS secret key": ("{}", base(30)),
        "AWS secret key that begins like a path": ("/{}", base(30)[1:]),
        "Azure connection string": ("DefaultEndpointsProtocol=https;AccountName=lab;AccountKey={}", base(64)),
        "Azure shared access signature": ("https://lab.example/data?sp=r&sig={}", some(43)),
        "Slack bot token": (f"xoxb-{some(12, string.digits)}-{some(13, string.digits)}-{{}}", some(24)),
        "Slack webhook": ("https://hooks.example/services/T0ABC/B0ABC/{}", some(24)),
        "Telegram bot token": (f"{some(10, string.digits)}:{{}}", some(35, URL_SAFE)),
        "Stripe key": ("sk_test_{}", some(24)),
        "SendGrid key": ("SG.{}", f"{some(22, URL_SAFE)}.{some(43, URL_SAFE)}"),
        "npm token": ("npm_{}", some(36)),
        "PyPI token": ("pypi-{}", some(85, URL_SAFE)),
        "Vault token": ("hvs.{}", some(24)),
        "Weights & Biases key": ("{}", hexadecimal(40)),
        "Twilio token": ("{}", hexadecimal(32)),
        "Mailchimp key": ("{}-us6", hexadecimal(32)),
        "Ethereum key": ("0x{}", hexadecimal(64)),
        "key that is a UUID": ("{}", guid()),
        "URL that ends in a UUID": ("https://ping.example/{}", guid()),
        "JSON web token": (head + ".{}", f"{some(60, URL_SAFE)}.{some(43, URL_SAFE)}"),
        "bearer header": ("Bearer {}", short()),
        "basic header": ("Authorization: Basic {}", base(12)),
        "token before a host": ("https://{}@git.example/lab.git", short()),
        "password before a host": ("postgres://lab:{}@db:5432/runs", short()),
        "Sentry DSN": ("https://{}@o1.ingest.example/2", hexadecimal(32)),
        "token in a query": ("https://hub.example/lab?token={}", short()),
        "password in JSON": ('{{"user": "lab", "password": "{}"}}', short()),
        "password as an option": ("--user lab --password {}", short()),
        "ODBC string": ("Server=db;Uid=lab;Pwd={}", short()),
        "password with punctuation": ("{}", f"{some(5)}{dice.choice('!#&?')}{some(5)}"),
        "bcrypt hash": ("$2b$12${}", some(53)),
        "private key": ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", base(48)),
        "product key": ("{}", groups(5, 5, CAPITALS, "-")),
        "age key": ("AGE-SECRET-KEY-1{}", some(58, CAPITALS)),
        "one-time password seed": ("{}", some(32, CAPITALS)),
        "token in a list of paths": ("/usr/bin:ghp_{}:/bin", some(36)),
    }
    return {name: (shape.format(part), part) for name, (shape, part) in forms.items()}
