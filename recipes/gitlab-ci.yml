# Save as .gitlab-ci.yml in a private project, beside nightly.sh and your fetch-exports.sh, and add a schedule.
# Set the variable REPORTGEN_URL to reportgen's git URL, and the masked variable HISTORY_REMOTE to this project's
# URL with an access token that may write to the repository.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

default:
  image: python:3.12

pages:
  stage: build
  resource_group: reportgen
  before_script:
    - apt-get update && apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
    - pip install "git+$REPORTGEN_URL"
  script:
    - sh fetch-exports.sh
    - sh nightly.sh
  artifacts:
    access: developer
    paths: [public, summary]
    reports:
      junit: summary/junit.xml

# In the last stage, so that Pages deploys the site whatever the gate says.
gate:
  stage: deploy
  script:
    - exit "$(cat summary/exit-code)"
