"""How format_1/ was made. It stands for users' stores, so after release it is never made again."""

from tests.compatibility.making import fill, main

if __name__ == "__main__":
    main(1, fill)
