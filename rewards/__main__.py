from rewards.cli.main import main

raise SystemExit(main())
