from viame_score.cli import main

if __name__ == "__main__":
    main()
