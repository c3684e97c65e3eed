VERSION = "0.2.0"
# What our commands ask uv for: the Pythons on which every supported machine can run the model.
PYTHONS = ">=3.11,<3.14"
