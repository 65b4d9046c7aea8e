from viame_score.app import main

if __name__ == "__main__":
    main()
