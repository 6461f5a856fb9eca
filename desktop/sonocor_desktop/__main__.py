from sonocor_desktop.main import main

if __name__ == "__main__":
    main()
