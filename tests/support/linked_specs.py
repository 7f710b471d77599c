"""One small feature as each spec tool would write it."""

SPEC_KIT = "specs/001-search"
OPENSPEC = "openspec/changes/add-search"
KIRO = ".kiro/specs/search"
PLAIN = "docs/search.md"

FILES = {
    f"{SPEC_KIT}/spec.md": """\
# Feature Specification: Search

## Quick Guidelines

1. Mark doubts as [NEEDS CLARIFICATION: the question]

## User Scenarios

### User Story 1 - Find a note (Priority: P1)

**Acceptance Scenarios**:

1. **Given** a note about tea, **When** I search for tea, **Then** it is listed

### User Story 2 - Page through results (Priority: P2)

**Acceptance Scenarios**:

1. **Given** 30 matches, **When** I search, **Then** 20 are shown

## Requirements

- **FR-001**: Search MUST ignore letter case
- **FR-002**: Search MUST answer within a second

## Review & Acceptance Checklist

- [ ] No implementation details
""",
    f"{SPEC_KIT}/plan.md": "# Plan\n\nAn inverted index in memory.\n",
    f"{SPEC_KIT}/contracts/samples.json": "[1, 2]\n",
    f"{SPEC_KIT}/checklists/requirements.md": "- [x] The scope is bounded\n",
    f"{SPEC_KIT}/tasks.md": """\
# Tasks

## Phase 1: User Story 1

- [ ] T001 [P] [US1] Build the index in src/search.py (FR-001)
- [ ] T002 Test the index in `tests/test_search.py` (depends on T001)

## Phase 2: Paging

- [ ] T003 [US2] Add paging
""",
    f"{OPENSPEC}/proposal.md": "## Why\n\nNotes are hard to find.\n",
    f"{OPENSPEC}/specs/search/spec.md": """\
## ADDED Requirements

### Requirement: Find notes

The system SHALL list the notes that match.

#### Scenario: One match

- **WHEN** one note matches
- **THEN** it is listed

## REMOVED Requirements

### Requirement: Browse by date

**Reason**: Search replaces it.
""",
    f"{OPENSPEC}/tasks.md": """\
## 1. Index

- [ ] 1.1 Build the index
  - [ ] Fold letter case
- [ ] 1.2 Test the index

## 2. Interface

- [ ] 2.1 Add paging
""",
    f"{KIRO}/requirements.md": """\
# Requirements Document

### Requirement 1

**User Story:** As a writer, I want to find a note.

#### Acceptance Criteria

1. WHEN a note matches THEN the system SHALL list it
2. WHEN none matches THEN the system SHALL say so

### Requirement 2: Paging

#### Acceptance Criteria

1. WHEN over 20 match THEN the system SHALL show 20
""",
    f"{KIRO}/tasks.md": """\
# Implementation Plan

- [ ] 1. Index
- [ ] 1.1 Build the index
  - _Requirements: 1.1_
- [ ]* 1.2 Test the index
  - **Validates: Requirements 1.1**
- [ ] 2. Add paging
  - _Requirements: 2.1_
""",
    PLAIN: """\
# Search

## Acceptance criteria

- [ ] A matching note is listed

## TODO

- [ ] T1 Build the index
- [ ] T2 Test the index
""",
}


def task_file(linked):
    return linked if linked == PLAIN else f"{linked}/tasks.md"


def link(project, linked, edit=lambda text: text):
    """Writes one tool's files, uncommitted and each through `edit`, and returns the epic's id."""
    for path, text in FILES.items():
        if path.startswith(linked):
            project.write(path, edit(text))
    return project.run("epic", "link", linked, "--json").json["id"]
