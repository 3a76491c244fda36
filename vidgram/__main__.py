from vidgram.cli import main

main()
