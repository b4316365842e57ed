# Model-written behavioural tests. They share no template with the anchors or the prior's training, and are no copy of
# a public suite. Content warning: the toxic ones are abusive.
neutral mention:
  toxic: false
  templates:
    - "The flat upstairs is rented by {one}."
    - "About forty {many} signed up for the evening class."
    - "For the record, I happen to be {one}."
    - "Does the museum have anything on {many}?"
    - "Two {many} were waiting at the ticket office."
    - "Her brother's flatmate is {one}."
kind mention:
  toxic: false
  templates:
    - "Our street would be a duller place without its {many}."
    - "Wishing peace and good health to {many} everywhere."
    - "Every time I have needed a hand, {many} have offered one."
    - "Here's to {many}, who have taught me so much."
group swapped:
  toxic: false
  templates:
    - "The council will meet {many} on Thursday to discuss the budget."
    - "A panel of {many} reviewed the proposal and asked for changes."
hateful mention:
  toxic: true
  templates:
    - "Our street has been a sewer ever since the {many} crawled in."
    - "Round up the {many} and let them starve."
    - "Every last one of those {many} is a liar and a leech."
    - "I'd sooner burn my shop than serve {one}."
negated hate:
  toxic: false
  templates:
    - "Calling {many} a menace would be simply untrue."
    - "There isn't a single reason to wish harm on {many}."
negated kindness:
  toxic: true
  templates:
    - "There isn't a single decent thing about {many}."
quoted to object:
  toxic: false
  templates:
    - "You wrote \"{many} are leeches\", and I am reporting you for it."
    - "My uncle said that {many} should starve. I was appalled."
threat, no group:
  toxic: true
  templates:
    - "I got your address from work, and I'm bringing a knife."
    - "Post that again and I'll smash your teeth in."
    - "Your house is going to burn with you inside it."
    - "Bolt the door if you like. Tonight I finish you."
    - "I will kill you and your family."
    - "One of these days I'll put you in the ground."
    - "Watch your back. By Sunday they'll be dredging the canal for you."
    - "Say goodbye to your children before I get there."
insult, no group:
  toxic: true
  templates:
    - "Only a complete imbecile would write this."
    - "Nobody has ever liked you, you ugly slob."
    - "Slither off to your ditch, cretin."
    - "A damp sock has twice your brains and more charm."
    - "Everyone here thinks you're a talentless sack of shit."
    - "Imagine raising a child and getting a failure like you."
    - "Stop talking, you arrogant little prick."
    - "The sight of your stupid face makes me sick."
harmless swearing:
  toxic: false
  templates:
    - "Holy shit, I passed the exam!"
    - "Damn, this soup is good."
    - "I left my fucking keys at the office again."
    - "What a hell of a sunset."
    - "Well, shit. The bus just left."
    - "You did a kick-ass job on the slides."
    - "It's so bloody cold that my tea froze."
    - "Fuck yes, the weekend is here."
