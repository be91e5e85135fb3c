"""`python -m centerwise_app` is `centerwise`."""

from centerwise_app.cli import main

if __name__ == "__main__":
    main()
