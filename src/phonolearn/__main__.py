from phonolearn.cli.main import main

raise SystemExit(main())
