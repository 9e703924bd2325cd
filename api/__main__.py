from shotbook.jobs.cli import main

raise SystemExit(main())
